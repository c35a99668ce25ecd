"""What surrounds the tabs: the top row, the headline, a lesson's card and the list of tabs."""
