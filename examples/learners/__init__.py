"""The library of learners: a tournament, and the results that some of them are known for."""
