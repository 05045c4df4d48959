"""The textbook variants of the Minority Game, beside their exact solution."""
