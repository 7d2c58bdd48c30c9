"""Everything that needs torch: corpora, networks, losses, the trainer and export."""
