"""MiniGrid's DoorKey, fully observed, as facts from the agent's point of view."""

import gymnasium

from benchmarks.suite.problem import Description

ACTIONS = ["turn(left)", "turn(right)", "forward", "pick_up", "drop", "toggle", "done"]
LEFT, RIGHT, FORWARD, PICK_UP, _, TOGGLE, _ = range(len(ACTIONS))


class Facts(gymnasium.ObservationWrapper):
    def observation(self, _image):
        world = self.unwrapped
        (ahead_x, ahead_y), (right_x, right_y) = world.dir_vec, world.right_vec
        (x, y), front = world.agent_pos, world.grid.get(*world.front_pos)
        facts = [("carrying",)] if world.carrying else []
        if front and not front.can_overlap():
            facts.append(("blocked",))
        for place, thing in enumerate(world.grid.grid):
            if thing is None or thing.type == "wall":
                continue
            dx, dy = place % world.width - x, place // world.width - y
            facts.append(("ahead", thing.type, int(dx * ahead_x + dy * ahead_y)))
            facts.append(("right", thing.type, int(dx * right_x + dy * right_y)))
            if thing is front:
                facts.append(("facing", thing.type))
            if getattr(thing, "is_open", False):
                facts.append(("door_open",))
        return facts


def describe(size: int) -> Description:
    import minigrid  # noqa: F401 (it registers its environments)

    def make_env():
        env = gymnasium.make("MiniGrid-DoorKey-5x5-v0", size=size, max_steps=20 * size)
        world = env.unwrapped
        world.gen_obs = lambda: None  # The image is not used, and takes most of the time.
        return Facts(world)

    return {
        "make_env": make_env,
        "observations": lambda facts: facts,
        "actions": ACTIONS,
        "examples": ["door_open", "facing(goal)"],
    }


def heuristic(_size: int):
    """Head for the key, then the door, then the goal."""

    def act(facts):
        offsets = {fact[:2]: fact[2] for fact in facts if len(fact) == 3}

        def distance(thing, start=None):
            axes = ("ahead", "right")
            return sum(abs(offsets[axis, thing] - offsets.get((axis, start), 0)) for axis in axes)

        is_past = distance("goal") + distance("door") == distance("goal", "door")
        if ("carrying",) not in facts:
            aim = "key"
        else:
            aim = "goal" if ("door_open",) in facts and is_past else "door"
        blocked = ("blocked",) in facts
        if blocked and ("facing", aim) in facts:
            return PICK_UP if aim == "key" else TOGGLE
        if offsets["ahead", aim] > 0 and not blocked:
            return FORWARD
        return LEFT if offsets["right", aim] < 0 else RIGHT

    return act
