"""What the commands in `app/cli.py` share."""
