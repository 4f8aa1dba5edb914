"""The proof against R: parity cases, live and recorded R, and R script export."""
