"""What Logs, Cycle and Phases share: channels, resampling, scaling and anomalies."""
