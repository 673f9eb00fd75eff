//! Dated figures embedded in the binary: prices, grids, model sizes and runners.
