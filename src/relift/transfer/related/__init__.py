"""The methods that the two papers compare with or cite."""
