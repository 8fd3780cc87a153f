"""Builds the Grafana dashboards in the chart. `python -m deploy.dashboards` writes them."""
