"""Names that users write, or that their stored files hold. None may ever stop working."""

import importlib
import pickle
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.envs.registration import load_env_creator

import nlectl

PUBLIC = {
    "nlectl": """DEFAULT_OPTIONS OBSERVATION_KEYS PROMPT_KEYS ActionError BuildError FormatError
        Game GameCrashed HookError LevelError LevelGenerator NlectlError RecordingError Start
        OptionsWarning
        RewardManager Seeds SettingsError Snapshot StateError StepStatus actions catalogue envs
        for_this_library glyphs integrations levels
        TEXT_PARTS describe read_scene
        load_reproducer read_prompt recordings restore save_reproducer snapshot symbolize tables
        text undefined_behaviour Archive Dataset dataset iter_frames""",
    "nlectl.actions": """ACTIONS NON_RL_ACTIONS TASK_ACTIONS USEFUL_ACTIONS Command CompassDirection
        CompassDirectionLonger MiscAction MiscDirection TextCharacters UnsafeActions WizardCommand
        control meta""",
    "nlectl.catalogue": "FAMILIES DrawnLevels",
    "nlectl.dataset": "Batches Dataset SkippedWarning iter_frames",
    "nlectl.envs": """BatchTask CrashWarning CustomTask EnvSnapshot NetHack NetHackChallenge
        NetHackEat
        NetHackGold NetHackOracle NetHackScore NetHackScout NetHackStaircase NetHackStaircasePet
        NetHackVectorEnv StepStatus TextSpace register restore snapshot""",
    "nlectl.glyphs": """is_body is_cmap is_detected_monster is_invisible is_monster
        is_normal_monster is_normal_object is_object is_pet is_ridden_monster is_statue is_swallow
        is_trap is_warning name to_cmap to_mon to_obj to_swallow to_tile to_trap to_warning""",
    "nlectl.levels": """AbstractRewardManager CoordEvent Event GroupedRewardManager HeroEvent
        LastMessageEvent LevelGenerator LocActionEvent LocEvent MessageEvent MiniHack
        MiniHackNavigation MiniHackSkill RewardManager SequentialRewardManager StairsEvent
        UnseenLocActionEvent level_named level_settings""",
    "nlectl.recordings": """Channel CutRecordingWarning Info Record iter_arrays iter_records
        iter_reproducers read_arrays read_info""",
    "nlectl.tables": """Attack Command Monster ObjectType Symbol characters commands constants
        map_symbols monster_classes monsters object_classes objects warning_symbols""",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_can_be_imported(name):
    imported = {}
    exec(f"from {name} import *", imported)
    assert imported.keys() - {"__builtins__"} == set(PUBLIC[name].split())


def test_each_public_module_is_an_attribute_without_an_import_of_its_own():
    program = f"import nlectl; print(*(module.__name__ for module in [{', '.join(PUBLIC)}]))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [*PUBLIC]


def test_constants_can_be_imported_and_listed():
    from nlectl.tables import NLE_BL_HP

    assert NLE_BL_HP == 10
    assert "NLE_BL_HP" in dir(importlib.import_module("nlectl.tables"))


def test_a_pickled_action_has_its_public_name():
    assert b"engine" not in (stored := pickle.dumps(nlectl.actions.Command.PRAY))
    assert pickle.loads(stored) is nlectl.actions.Command.PRAY


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("NetHackScore", "nlectl.envs.vector:make_NetHackScore"),
        ("MiniHack-Skill-Custom", "nlectl.levels.vector:make_MiniHackSkill"),
    ],
)
def test_the_entry_points_that_a_stored_spec_names(name, stored):
    current = gymnasium.spec(f"nlectl/{name}-v0").vector_entry_point
    assert load_env_creator(stored).args == load_env_creator(current).args
