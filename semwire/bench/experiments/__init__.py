"""Each experiment takes a `Setting` and yields charts. `catalogue` names them."""
