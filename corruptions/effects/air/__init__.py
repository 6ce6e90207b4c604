"""Effects on the light and the air between the street and the car."""
