"""One semantic loss in three libraries. Each module has `compile_loss(case, labels)`."""
