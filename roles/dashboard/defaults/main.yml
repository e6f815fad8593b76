---
# The summarized bundle whose results go into InfluxDB.
dashboard_bundle: results/latest
