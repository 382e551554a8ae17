"""Whether a network censors, from the AS graph and how much it is measured."""
