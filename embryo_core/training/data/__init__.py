"""From embryos to labelled features."""
