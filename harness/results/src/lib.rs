//! Result files, the gate, comparisons and reports.
