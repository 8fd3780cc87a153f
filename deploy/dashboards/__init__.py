"""Builds the Grafana dashboards in the chart. `python -m deploy.dashboards` writes them."""

import warnings

# The successor is Grafana's newest schema, which older versions and their sidecars cannot load.
warnings.filterwarnings("ignore", "Prefer using dashboardv2", DeprecationWarning)
