"""What holds the page together: the visit, its address, controls and the frame."""
