"""Savings, yearly costs, recommendations and the results of a tuning."""
