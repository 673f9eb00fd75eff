//! Plans what to do on GitLab as data, then applies the plan.
