//! Findings: small rules that name waste in a context.
