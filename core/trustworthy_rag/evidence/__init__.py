"""What the models measured, as frozen data. None of it depends on a profile: measure once, judge often."""
