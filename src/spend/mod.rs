//! Model calls and CI time, counted and then priced in credits, dollars and carbon.
