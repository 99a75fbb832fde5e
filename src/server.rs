//! Wiring, listener and shutdown order.
