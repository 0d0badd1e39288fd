# Writes the files of the status page as C: cmake -DFILES=A,B -DOUTPUT=FILE -P embed.cmake
string(REPLACE "," ";" files "${FILES}")
set(arrays "")
set(entries "")
foreach(path IN LISTS files)
    get_filename_component(name "${path}" NAME)
    string(MAKE_C_IDENTIFIER "${name}" symbol)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND arrays "static const unsigned char ${symbol}[] = {${bytes}};\n")
    string(APPEND entries "    {\"${name}\", ${symbol}, sizeof(${symbol})},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"exporter/http/page.h\"\n\n${arrays}\n"
                       "const struct page_file page_files[] = {\n${entries}    {0},\n};\n")
