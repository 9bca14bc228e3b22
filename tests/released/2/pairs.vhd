-- spreadsearch_family 1: 4 codes of 31 chips, bit strings; logic 0 is +1
-- spreadsearch_record {"prns": "201-202x2", "chip_rate": 2046000.0, "modulation": "boc(1,1)", "provenance": {"command": "spreadsearch generate gold --delays 2,5 --delays 2,3,4,5 --size 4", "seed": "7", "release": "0.3.0"}, "size": 4, "sha256": "7b5b1cbf0a7e69bfd0a0e73ff9420f73a9ebe2fe855e5df60a294bb747fb5107"}
library ieee;
use ieee.std_logic_1164.all;

package pairs_pkg is
    constant PAIRS_SIZE : positive := 4;
    constant PAIRS_LENGTH : positive := 31;

    subtype pairs_code_type is std_logic_vector(0 to PAIRS_LENGTH - 1);
    type pairs_codes_type is array (0 to PAIRS_SIZE - 1) of pairs_code_type;
    type pairs_prns_type is array (0 to PAIRS_SIZE - 1) of natural;

    constant PAIRS_PRNS : pairs_prns_type := (
        0=>201, 1=>201, 2=>202, 3=>202
    );

    -- PAIRS_CODES(code)(chip) counts both from 0.
    constant PAIRS_CODES : pairs_codes_type := (
        0 => pairs_code_type'( -- PRN 201
            x"00949EA" &
            "110"),
        1 => pairs_code_type'( -- PRN 201
            x"853C713" &
            "111"),
        2 => pairs_code_type'( -- PRN 202
            x"47E806F" &
            "011"),
        3 => pairs_code_type'( -- PRN 202
            x"26823D1" &
            "001")
    );
end package;
