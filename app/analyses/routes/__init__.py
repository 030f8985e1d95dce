"""Routes in the dashboard and the report."""
