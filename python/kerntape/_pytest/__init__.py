"""A recorded pytest runs the tests, and the one that the user started reports them."""
