"""The field's other learners each have a file here, beside the few helpers that they share."""
