from memconform.reference.audit import AuditAdapter
from tests.support.strength import family_tests

TestAudit = family_tests("audit", AuditAdapter)
