% The library predicates. A program may define its own in place of those that are not ISO Prolog's.
% '$refuse'(Goal) stops the proof, and names a goal whose arguments are of the wrong kind.

not(G) :- \+ G.
once(G) :- call(G), !.
ignore(G) :- ( call(G) -> true ; true ).
forall(C, G) :- \+ ( C, \+ G ).
V ^ G :- '$refuse'(V ^ G).
dif(X, Y) :- ( X \= Y -> true ; '$dif'(X, Y) ).

member(X, [X|_]).
member(X, [_|T]) :- member(X, T).
memberchk(X, L) :- member(X, L), !.
memberchk(X, L) :- \+ is_list(L), '$refuse'(memberchk(X, L)).
append([], L, L).
append([H|T], L, [H|R]) :- append(T, L, R).
select(X, [X|T], T).
select(X, [H|T], [H|R]) :- select(X, T, R).
permutation(L, P) :-
    ( '$open list'(L, _, _), '$open list'(P, _, _) -> true ; '$refuse'(permutation(L, P)) ),
    '$same length'(L, P), '$permutation'(L, P).
'$same length'([], []).
'$same length'([_|A], [_|B]) :- '$same length'(A, B).
'$permutation'([], []).
'$permutation'(L, [H|T]) :- select(H, L, R), '$permutation'(R, T).
last([X], X).
last([_|T], X) :- last(T, X).
nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|T]) :- nextto(X, Y, T).
reverse(L, R) :- '$reverse'(L, [], R).
'$reverse'([], R, R).
'$reverse'([H|T], A, R) :- '$reverse'(T, [H|A], R).
length(L, N) :-
    ( '$open list'(L, K, T), '$count'(N) -> '$length'(T, K, N) ; '$refuse'(length(L, N)) ).
'$length'([], N, N).
'$length'([_|T], K, N) :- ( var(N) -> true ; K < N ), K1 is K + 1, '$length'(T, K1, N).
nth0(N, L, X) :- ( '$count'(N) -> '$nth'(L, 0, N, X) ; '$refuse'(nth0(N, L, X)) ).
nth1(N, L, X) :- ( '$count'(N) -> N \== 0, '$nth'(L, 1, N, X) ; '$refuse'(nth1(N, L, X)) ).
'$nth'([X|_], N, N, X).
'$nth'([_|T], K, N, X) :- K \== N, K1 is K + 1, '$nth'(T, K1, N, X).
arg(N, T, X) :-
    ( compound(T), '$count'(N) -> true ; '$refuse'(arg(N, T, X)) ),
    T =.. [_|Args], '$nth'(Args, 1, N, X).
flatten(L, F) :- '$flatten'(L, [], G), F = G.
'$flatten'(X, T, [X|T]) :- var(X), !.
'$flatten'([], T, T) :- !.
'$flatten'([H|R], T, F) :- !, '$flatten'(H, G, F), '$flatten'(R, T, G).
'$flatten'(X, T, [X|T]).

include(_, [], []).
include(G, [H|T], R) :- ( call(G, H) -> R = [H|S] ; R = S ), include(G, T, S).
exclude(_, [], []).
exclude(G, [H|T], R) :- ( call(G, H) -> R = S ; R = [H|S] ), exclude(G, T, S).
'$among'(L, X) :- memberchk(X, L).
delete(L, X, R) :- include(\=(X), L, R).
subtract(A, B, R) :- '$lists'(subtract(A, B, R)), exclude('$among'(B), A, R).
intersection(A, B, R) :- '$lists'(intersection(A, B, R)), include('$among'(B), A, R).
union(A, B, R) :- '$lists'(union(A, B, R)), exclude('$among'(B), A, C), append(C, B, R).
subset(A, B) :- '$lists'(subset(A, B)), maplist('$among'(B), A).
'$lists'(G) :- ( G =.. [_, A, B|_], is_list(A), is_list(B) -> true ; '$refuse'(G) ).
list_to_set(L, S) :- ( is_list(L) -> '$set'(L, R), S = R ; '$refuse'(list_to_set(L, S)) ).
'$set'([], []).
'$set'([H|T], [H|R]) :- exclude(==(H), T, S), '$set'(S, R).
maplist(_, []).
maplist(G, [X|Xs]) :- call(G, X), maplist(G, Xs).
maplist(_, [], []).
maplist(G, [X|Xs], [Y|Ys]) :- call(G, X, Y), maplist(G, Xs, Ys).
maplist(_, [], [], []).
maplist(G, [X|Xs], [Y|Ys], [Z|Zs]) :- call(G, X, Y, Z), maplist(G, Xs, Ys, Zs).
foldl(_, [], V, V).
foldl(G, [X|Xs], A, V) :- call(G, X, A, B), foldl(G, Xs, B, V).

between(L, H, X) :-
    (   integer(L), ( integer(H) ; H == inf ), ( var(X) ; integer(X) )
    ->  ( var(X) -> L =< H, '$between'(L, H, X) ; X >= L, X =< H )
    ;   '$refuse'(between(L, H, X))
    ).
'$between'(L, _, L).
'$between'(L, H, X) :- L < H, M is L + 1, '$between'(M, H, X).
numlist(L, H, R) :-
    ( integer(L), integer(H) -> true ; '$refuse'(numlist(L, H, R)) ),
    L =< H, findall(X, '$between'(L, H, X), R).
succ(X, Y) :-
    (   integer(X), X >= 0, '$count'(Y) -> Y is X + 1
    ;   var(X), integer(Y), Y >= 0 -> Y > 0, X is Y - 1
    ;   '$refuse'(succ(X, Y))
    ).
plus(X, Y, Z) :-
    (   integer(X), integer(Y), ( var(Z) ; integer(Z) ) -> Z is X + Y
    ;   integer(X), var(Y), integer(Z) -> Y is Z - X
    ;   var(X), integer(Y), integer(Z) -> X is Z - Y
    ;   '$refuse'(plus(X, Y, Z))
    ).
'$apply'(Op, X, A, B) :- E =.. [Op, A, X], B is E.
'$fold'(G, Op, L, A, V) :- ( is_list(L) -> foldl('$apply'(Op), L, A, V) ; '$refuse'(G) ).
sum_list(L, S) :- '$fold'(sum_list(L, S), +, L, 0, S).
sumlist(L, S) :- sum_list(L, S).
max_list(L, M) :- L \== [], ignore(L = [H|T]), '$fold'(max_list(L, M), max, T, H, M).
min_list(L, M) :- L \== [], ignore(L = [H|T]), '$fold'(min_list(L, M), min, T, H, M).

atom_concat(A, B, C) :-
    (   ( compound(A) ; compound(B) ; compound(C) ; var(C), ( var(A) ; var(B) ) )
    ->  '$refuse'(atom_concat(A, B, C))
    ;   var(C) -> atomic_list_concat([A, B], C)
    ;   sub_atom(C, 0, N, After, A), sub_atom(C, N, After, 0, B)
    ).
sub_atom(Atom, B, L, A, Sub) :- '$spans'(Atom, B, L, A, Sub, All), member(span(B, L, A, Sub), All).

aggregate_all(Kind, G, R) :-
    (   var(Kind) -> '$refuse'(aggregate_all(Kind, G, R))
    ;   Kind = count -> findall(x, G, L), length(L, N), R = N
    ;   Kind = sum(E) -> findall(E, G, L), sum_list(L, R)
    ;   Kind = max(E) -> findall(E, G, [H|T]), max_list([H, H|T], R)
    ;   Kind = min(E) -> findall(E, G, [H|T]), min_list([H, H|T], R)
    ;   Kind = bag(T) -> '$quantified'(G, T, _, Goal), findall(T, Goal, R)
    ;   Kind = set(T) -> aggregate_all(bag(T), G, L), sort(L, R)
    ;   '$refuse'(aggregate_all(Kind, G, R))
    ).

% The answers are grouped by the values of the goal's free variables.
bagof(T, G, Bag) :-
    '$quantified'(G, T, Q, Goal), term_variables(Q, Own), term_variables(Own - G, All),
    append(Own, Free, All),
    findall(Free - T, Goal, Pairs), '$share'(Pairs, _), keysort(Pairs, Sorted),
    '$group'(Sorted, Free, Bag).
setof(T, G, Set) :- bagof(T, G, Bag), sort(Bag, Set).
'$share'([], _).
'$share'([K - _|Pairs], Vs) :- term_variables(K, Own), append(Own, _, Vs), '$share'(Pairs, Vs).
'$quantified'(G, T, Q, Goal) :-
    ( nonvar(G), G = V ^ H -> '$quantified'(H, V - T, Q, Goal) ; Q = T, Goal = G ).
'$group'([K - V|Pairs], Key, Bag) :-
    '$same'(Pairs, K, Vs, Rest), ( Key = K, Bag = [V|Vs] ; '$group'(Rest, Key, Bag) ).
'$same'([J - V|Pairs], K, [V|Vs], Rest) :- J == K, !, '$same'(Pairs, K, Vs, Rest).
'$same'(Rest, _, [], Rest).
