from world import view

from visattn_ros.focus import schedule
from visattn_ros.focus.budget import Budget
from visattn_ros.focus.scene import Scene
from visattn_ros.focus.settings import FocusSettings


def gets_a_look_in_debt(seconds, activity):
    """So long after a burst of looks that left three owed."""
    scene, budget = Scene(view(seconds)), Budget()
    scene.asked_at = scene.whole_look_at = 0.0
    scene.stirred_at, scene.activity = seconds, activity
    budget.spend(3, on_new_scene=False)
    return budget.allows(schedule.need(scene, FocusSettings(), ["person"]).whole, effort=1)


def test_after_a_burst_a_busy_scene_waits_longer_than_usual_but_not_for_the_whole_debt():
    assert not gets_a_look_in_debt(0.3, activity=10)
    assert gets_a_look_in_debt(0.5, activity=10)


def test_a_calm_scene_pays_its_debt_first():
    assert not gets_a_look_in_debt(0.9, activity=0.2)
