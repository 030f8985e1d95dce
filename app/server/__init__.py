"""The web server: it assembles the dashboard, and answers the page's scripts."""
