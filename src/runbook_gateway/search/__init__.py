"""Finding runbooks by symptom."""
