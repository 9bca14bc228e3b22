"""The constants that the specifications assign to each PRN, in PRN order from 1."""
