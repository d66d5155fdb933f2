"""Array algorithms that learners, selectors and statistics share."""
