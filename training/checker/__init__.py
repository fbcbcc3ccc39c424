"""What the claim checker and its calibration are fitted on."""
