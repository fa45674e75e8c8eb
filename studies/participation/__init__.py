"""Taking part: joining, seats, and the way from one trial to the next."""
