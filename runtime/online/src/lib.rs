//! Finding, reaching and hosting sendtable servers.
