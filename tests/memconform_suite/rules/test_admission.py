from memconform.reference.admission import AdmissionAdapter
from tests.support.strength import family_tests

TestAdmission = family_tests("admission", AdmissionAdapter)
