"""Every check, in the order in which reports give what they found."""

from memconform.parity.checks.binary_columns import BinaryColumnsCheck
from memconform.parity.checks.check import Check
from memconform.parity.checks.column_types import ColumnTypesCheck
from memconform.parity.checks.companions import CompanionsCheck
from memconform.parity.checks.copies import CopiesCheck
from memconform.parity.checks.duplicate_files import DuplicateFilesCheck
from memconform.parity.checks.empty_objects import EmptyObjectsCheck
from memconform.parity.checks.fields import FieldsCheck
from memconform.parity.checks.late_filter import LateFilterCheck
from memconform.parity.checks.legacy import LegacyCheck
from memconform.parity.checks.links import LinksCheck
from memconform.parity.checks.listing import ListingCheck
from memconform.parity.checks.metric import MetricCheck
from memconform.parity.checks.order import OrderCheck
from memconform.parity.checks.owner_moves import OwnerMovesCheck
from memconform.parity.checks.owner_types import OwnerTypesCheck
from memconform.parity.checks.presence import PresenceCheck
from memconform.parity.checks.search.check import SearchCheck
from memconform.parity.checks.settings import SettingsCheck
from memconform.parity.checks.tables import TablesCheck
from memconform.parity.checks.text import TextCheck
from memconform.parity.checks.text_hash import TextHashCheck
from memconform.parity.checks.vectors import VectorsCheck
from memconform.parity.checks.visibility import VisibilityCheck

CHECKS: tuple[type[Check], ...] = (
    ListingCheck,
    DuplicateFilesCheck,
    VisibilityCheck,
    OwnerMovesCheck,
    OwnerTypesCheck,
    ColumnTypesCheck,
    BinaryColumnsCheck,
    TextCheck,
    TextHashCheck,
    FieldsCheck,
    EmptyObjectsCheck,
    LinksCheck,
    OrderCheck,
    LegacyCheck,
    VectorsCheck,
    PresenceCheck,
    CopiesCheck,
    SearchCheck,
    CompanionsCheck,
    MetricCheck,
    SettingsCheck,
    LateFilterCheck,
    TablesCheck,
)
