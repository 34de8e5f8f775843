"""Models that have learnt from simulations first. `hindcast.pretraining` makes their teachers."""

from sstcast.models.pretrained.amounts import Pupil, fit_pupils
from sstcast.models.pretrained.model import Pretrained
from sstcast.models.pretrained.teachers import LinearTeacher, NetTeacher, Teacher

__all__ = ["LinearTeacher", "NetTeacher", "Pretrained", "Pupil", "Teacher", "fit_pupils"]
