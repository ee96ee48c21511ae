"""The steps that train the rating predictors."""
