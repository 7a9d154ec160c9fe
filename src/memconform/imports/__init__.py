"""From a certificate to a verified import: exporting what the audit found, and holding an import to it."""
