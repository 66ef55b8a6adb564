"""Training, checkpoints, export, calibration and fine-tuning."""
