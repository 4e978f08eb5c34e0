relift(format(1), kind(mln_policy)).

% A Markov Logic Network that says which action is best.
%
%   Weight : bestAction(Action) :- Conditions.
%
% An action scores the weights of its rules that hold, and the highest score is taken. A variable
% that is not in the action means "for some object". Change, add or delete any rule.

4.24 : bestAction(move(ahead)).
2.73 : bestAction(move(ahead)) :- defender(A), distBetween(A, farLine) > 11.

5.21 : bestAction(move(left)) :-
    timeLeft > 20,
    distBetween(a0, closestDefender) =< 3.57,
    \+ (teammate(A), distBetween(A, closestDefender) > 12.6).
3.48 : bestAction(move(left)) :- angleDefinedBy(leftLine, a0, closestDefender) > 57.

5.39 : bestAction(move(right)) :-
    \+ (teammate(A), distBetween(A, farLine) > 11),
    angleDefinedBy(leftLine, a0, closestDefender) =< 45.

5.07 : bestAction(pass(Teammate)) :-
    angleDefinedBy(Teammate, a0, closestDefender) > 21,
    timeLeft =< 24.
4.0 : bestAction(pass(Teammate)) :-
    angleDefinedBy(Teammate, a0, closestDefender) > 34,
    distBetween(a0, farLine) > 11.3.
2.92 : bestAction(pass(Teammate)) :-
    distBetween(Teammate, closestDefender) > 7.3,
    angleDefinedBy(leftLine, a0, closestDefender) =< 44.
