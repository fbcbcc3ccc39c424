"""Each chart is described once, as data. images.py draws it for a file, and the dashboard draws it with Plotly."""
