"""Telegraf and InfluxDB as background processes: for one sweep, without root, or on a host without systemd."""
