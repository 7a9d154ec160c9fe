from memconform.reference.admission import AdmissionAdapter
from tests.support.strength import family_tests

TestBridge = family_tests("bridge", AdmissionAdapter)
