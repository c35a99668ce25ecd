"""Ways to make a grown tree smaller. Each returns a new tree whose nodes keep their ids."""
