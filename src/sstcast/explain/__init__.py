"""Why a model forecast what it did."""
