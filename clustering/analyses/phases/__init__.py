"""What is particular to Phases: the action framework of Yao, Calvert and Hoogendoorn."""
